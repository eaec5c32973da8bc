; What the collision routines share among themselves.

.include "collision.inc"

.global shapes, map_row_lo, map_row_hi
.global probe, take_x, take_y
.globalzp probe_left, probe_right, probe_top, probe_bottom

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
