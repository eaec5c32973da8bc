; The PPU. The main loop fills buffers, and NMI uploads them only once they are finished.

.include "game.inc"

CTRL = CTRL_NMI | CTRL_TALL_SPRITES

.segment "OAM"

oam: .res 256

.zeropage

frame_ready: .res 1                     ; not zero while the buffers wait for NMI
vblanks:     .res 1

.rodata

NIGHT = $0F

palettes:
    .byte NIGHT, $07, $17, $2A          ; earth and grass
    .byte NIGHT, $00, $16, $30          ; the status line
    .byte NIGHT, $01, $37, $21          ; the sky, and labels
    .byte NIGHT, NIGHT, NIGHT, NIGHT
    .byte NIGHT, $11, $26, $30          ; the player
    .byte NIGHT, $16, $27, $30          ; pickups and beetles
    .byte NIGHT, $1C, $2B, $30          ; frogs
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
    sta PPUMASK
    rts
.endproc

; Colour the screen, and have drawing start with the next finished frame.
; In:       the screen is off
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
    ldx #0
:   lda palettes, x
    sta PPUDATA
    inx
    cpx #PALETTES_SIZE
    bne :-
    rts
.endproc

; Hand the buffers to NMI, and wait until it has uploaded them.
; In:       oam and hud_line are finished
; Out:      nothing
; Clobbers: A
.proc show_frame
    inc frame_ready
:   lda frame_ready
    bne :-
    rts
.endproc

; Upload a finished frame. If the main loop is late, the last picture stays.
; In:       frame_ready, oam, hud_stale, hud_line
; Out:      frame_ready and hud_stale cleared
; Clobbers: nothing
.proc nmi
    inc vblanks
    pha
    lda frame_ready
    beq @done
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
    cpx #LEVEL_COLUMNS
    bne :-

@scroll:
    lda #CTRL
    sta PPUCTRL
    lda #MASK_SHOW_ALL
    sta PPUMASK
    lda #0
    sta PPUSCROLL
    sta PPUSCROLL
    sta hud_stale
    sta frame_ready
    pla
    tax
@done:
    pla
    rti
.endproc
