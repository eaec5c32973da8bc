; Drawing the actors, as one or two 8 x 16 sprites each. That is at most 64, so OAM cannot overflow.

.include "game.inc"

SPRITE_WIDTH  = 8
SPRITE_HEIGHT = 16
SPRITE_TILES  = 2
OFF_SCREEN    = $FF                     ; a y that is never drawn
STRIDE_FRAMES = 8                       ; each picture of a walk lasts this long; a power of two
BLINK_FRAMES  = 2                       ; likewise, for the player after being hurt

.struct Sprite
    top        .byte
    tile       .byte
    attributes .byte
    left       .byte
.endstruct

.zeropage

oam_used: .res 1                        ; bytes

.code

; Fill the OAM buffer.
; In:       the actors
; Out:      oam
; Clobbers: A, X, Y, scratch
.proc draw_actors
    lda #OFF_SCREEN
    .repeat 64, i
        sta oam + i * .sizeof(Sprite) + Sprite::top
    .endrepeat

    ldx #0
    stx oam_used
@slot:
    ldy actor_kind, x
    lda kind_columns, y
    beq @next
    cpy #Kind::player
    bne @draw
    lda actor_timer, x
    and #BLINK_FRAMES
    bne @next
@draw:
    jsr draw_actor
@next:
    inx
    cpx #MAX_ACTORS
    bne @slot
    rts
.endproc

; Add an actor's picture, centred on its box and standing on the box's bottom edge.
; In:       X = slot, Y = its kind
; Out:      oam, oam_used
; Clobbers: A, Y, scratch
.proc draw_actor
    top        = scratch
    tile       = scratch + 1
    attributes = scratch + 2
    left       = scratch + 3

    lda actor_y, x
    clc
    adc actor_h, x
    sec
    sbc #SPRITE_HEIGHT + 1              ; the PPU draws a sprite one line below its y
    sta top
    lda kind_palette, y
    sta attributes
    lda kind_sprite, y
    sta tile

    lda clock
    and #STRIDE_FRAMES
    beq :+
    lda actor_vx_lo, x
    ora actor_vx_hi, x
    beq :+
    lda kind_columns, y                 ; the second picture of the walk
    .assert SPRITE_TILES = 2, error
    asl a
    adc tile
    sta tile

:   lda kind_columns, y
    cmp #2
    beq @wide
    lda actor_x, x
    sta left
    jmp put_sprite

@wide:
    lda actor_w, x
    lsr a
    clc
    adc actor_x, x                      ; the middle, kept where both halves are on the screen
    cmp #SPRITE_WIDTH
    bcs :+
    lda #SPRITE_WIDTH
:   cmp #<-SPRITE_WIDTH
    bcc :+
    lda #<-SPRITE_WIDTH
:   sta left

    ; The art faces right. Facing left, the halves are mirrored and change places.
    lda actor_facing, x
    beq @facing_right
    lda attributes
    ora #OAM_FLIP_X
    sta attributes
    jsr put_sprite
    inc tile
    inc tile
    jmp @left_half
@facing_right:
    inc tile
    inc tile
    jsr put_sprite
    dec tile
    dec tile
@left_half:
    lda left
    sec
    sbc #SPRITE_WIDTH
    sta left
    .assert * = put_sprite, error, "draw_actor falls through to put_sprite"
.endproc

; Add one sprite.
; In:       draw_actor's top, tile, attributes and left
; Out:      oam, oam_used
; Clobbers: A, Y
.proc put_sprite
    ldy oam_used
    lda draw_actor::top
    sta oam + Sprite::top, y
    lda draw_actor::tile
    sta oam + Sprite::tile, y
    lda draw_actor::attributes
    sta oam + Sprite::attributes, y
    lda draw_actor::left
    sta oam + Sprite::left, y
    tya
    clc
    adc #.sizeof(Sprite)
    sta oam_used
    rts
.endproc
