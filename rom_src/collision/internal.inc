; What the collision routines share among themselves.

.include "collision.inc"

.global shapes, map_row_lo, map_row_hi
.global probe, take_x, take_y
.globalzp probe_left, probe_right, probe_top, probe_bottom

; An entry of survey_map.
.struct Tile
    shape      .byte                    ; (Shape + 1) * TILE_SIZE, or OPEN_AIR
    clear_from .byte                    ; from this line down to the tile's top, nothing is solid
.endstruct
WIDEST_SPAN = 3                         ; the tiles that a moving box can lie across
OPEN_AIR    = 0                         ; that many are empty, from this one rightwards
FULL_TILE   = (Shape::full + 1) * TILE_SIZE

.global survey_row_lo, survey_row_hi, tile_offset, line_bit, lines_from, lines_to
.global lines_at, lines_rightwards, lines_leftwards

; Start on a new page. A branch or an index that crosses one costs a cycle, so this makes the
; counts the same in any program.
.macro collision_page
    .segment "COLLISION"
    .align $100
.endmacro

; Round velocity + remainder to whole pixels, with ties to even, and keep what is left. Only the
; remainder's high byte depends on the rounding. Leaves the pixels in A, with N and Z to match.
; Clobbers Y.
.macro take velocity_lo, velocity_hi, remainder_lo, remainder_hi
    .local round_down, round_up, keep
    ldy remainder_hi, x
    clc
    lda velocity_lo, x
    adc remainder_lo, x                 ; this carry is kept until the last line
    sta remainder_lo, x
    bpl round_down
    eor #PIXEL / 2
    bne round_up
    php                                 ; an exact half goes up only from an odd number
    tya
    adc velocity_hi, x
    plp
    and #1
    beq round_down
round_up:
    iny
    lda #$FF                            ; rounding up leaves a debt
    bne keep                            ; always
round_down:
    lda #0
keep:
    sta remainder_hi, x
    tya
    adc velocity_hi, x
.endmacro

.macro take_across
    take actor_vx_lo, actor_vx_hi, actor_sx_lo, actor_sx_hi
.endmacro

.macro take_down
    take actor_vy_lo, actor_vy_hi, actor_sy_lo, actor_sy_hi
.endmacro

; Make the probe's rectangle the box of actor X. Clobbers A and Y.
.macro box_to_probe
    lda #0
    sta probe_left + 1
    lda actor_x, x
    sta probe_left
    clc
    adc actor_w, x
    tay
    dey
    sty probe_right
    lda actor_y, x
    sta probe_top
    clc
    adc actor_h, x
    tay
    dey
    sty probe_bottom
.endmacro

; These two each hold an unnamed label, so no `:+` may reach across them.

; Make A positive. The N flag must describe A.
.macro absolute
    bpl :+
    eor #$FF
    clc
    adc #1
:
.endmacro

; Turn A, which is not zero, into +1 or -1.
.macro sign
    asl a
    lda #1
    bcc :+
    lda #<-1
:
.endmacro
