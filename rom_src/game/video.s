; The PPU. The main loop fills buffers, and NMI uploads them only once they are finished.

.include "game.inc"

CTRL = CTRL_NMI | CTRL_TALL_SPRITES

BAR_CYCLES = 227                        ; two lines of the picture

.segment "OAM"

oam: .res 256

.zeropage

frame_ready: .res 1                     ; not zero while the buffers wait for NMI
vblanks:     .res 1
ppu_mask:    .res 1                     ; what PPUMASK holds: zero while the screen is off
late:        .res 1                     ; not zero once a frame has been shown twice

.bss

ground_colours: .res GROUND_COLOURS

.rodata

NIGHT = $0F

; All but the first, which is the room's ground.
palettes:
    .byte NIGHT, $00, $16, $30          ; the status line
    .byte NIGHT, $01, $37, $21          ; the sky, and labels
    .byte NIGHT, NIGHT, NIGHT, NIGHT
    .byte NIGHT, $11, $26, $30          ; the player
    .byte NIGHT, $16, $27, $30          ; pickups and beetles
    .byte NIGHT, $1C, $2B, $30          ; frogs and slimes
    .byte NIGHT, $13, $24, $30          ; bats
PALETTES_SIZE = * - palettes

; An attribute byte for each band of four tile rows, the same right across the screen.
bands:
    .byte %01011010                     ; labels above the status line
    .byte %10101010                     ; sky
    .res 5, %00000000                   ; earth
    .byte %10101010                     ; the line of help
BANDS = * - bands

.code

; Stop drawing, so that the PPU's memory can be written at leisure.
; In:       nothing
; Out:      nothing
; Clobbers: A
.proc screen_off
    lda #0
    sta ppu_mask
    sta PPUMASK
    rts
.endproc

; Colour the screen, and have drawing start with the next finished frame.
; In:       ground_colours; the screen is off
; Out:      nothing
; Clobbers: A, X, Y
.proc screen_on
    ppu_address ATTRIBUTES
    ldx #0
@band:
    lda bands, x
    ldy #LEVEL_COLUMNS / 4
:   sta PPUDATA
    dey
    bne :-
    inx
    cpx #BANDS
    bne @band

    ; Outside vblank, each colour would flash on the screen as it was written.
    bit PPUSTATUS
    lda #CTRL
    sta PPUCTRL
    lda vblanks
:   cmp vblanks
    beq :-
    ppu_address PALETTES
    lda #NIGHT
    sta PPUDATA
    .repeat ::GROUND_COLOURS, i
        lda ground_colours + i
        sta PPUDATA
    .endrepeat
    ldx #0
:   lda palettes, x
    sta PPUDATA
    inx
    cpx #PALETTES_SIZE
    bne :-
    rts
.endproc

; Hand the buffers to NMI, and wait until it has uploaded them. First grey the lines that the PPU
; is drawing just now: the further down the screen that bar is, the longer the frame's work took.
; In:       oam and hud_line are finished
; Out:      nothing
; Clobbers: A, X
.proc show_frame
    inc frame_ready                     ; before the bar, which so never makes a frame late
    lda ppu_mask
    ora #MASK_GREY
    sta PPUMASK
    ldx #(BAR_CYCLES - 8) / 5           ; 5 cycles a turn, and 8 round the loop
:   dex
    bne :-
    lda ppu_mask
    sta PPUMASK

:   lda frame_ready
    bne :-
    rts
.endproc

; Upload a finished frame. If the main loop is late, the last picture stays.
; In:       frame_ready, oam, hud_stale, hud_line
; Out:      frame_ready and hud_stale cleared; or late set
; Clobbers: nothing
.proc nmi
    inc vblanks
    pha
    lda frame_ready
    bne @upload
    lda ppu_mask                        ; zero while a room loads, which is not lag
    sta late
    pla
    rti

@upload:
    txa
    pha

    lda #0
    sta OAMADDR
    lda #>oam
    sta OAMDMA

    lda hud_stale
    beq @scroll
    ppu_address NAMETABLE + HUD_ROW * LEVEL_COLUMNS
    ldx #0
:   lda hud_line, x
    sta PPUDATA
    inx
    cpx #HUD_LENGTH
    bne :-

@scroll:
    lda #CTRL
    sta PPUCTRL
    lda #MASK_SHOW_ALL
    sta ppu_mask
    sta PPUMASK
    lda #0
    sta PPUSCROLL
    sta PPUSCROLL
    sta hud_stale
    sta frame_ready
    pla
    tax
    pla
    rti
.endproc
