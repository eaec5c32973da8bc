; Taking pixels: turn a velocity into whole pixels to move now, and a remainder for later.

.include "internal.inc"

collision_page

; Take pixels across.
; In:       X = slot
; Out:      A = signed pixels, with N and Z to match; the actor's sx
; Clobbers: Y
; Cycles:   at most 72
.proc take_x
    take_across
    rts
.endproc

; Take pixels down.
; In:       X = slot
; Out:      A = signed pixels, with N and Z to match; the actor's sy
; Clobbers: Y
; Cycles:   at most 72
.proc take_y
    take_down
    rts
.endproc
