; The enemies. All go steadily across, and turn round at a wall.

.include "game.inc"

HOP_SPEED  = 9 * PIXEL / 4
HOP_FRAMES = 50                         ; from one hop to the next
BOB_SPEED  = 3 * PIXEL / 8
BOB_FRAMES = 32                         ; each way; a power of two

.code

; A frog is a beetle that hops.
; In:       X = slot
; Out:      its velocity, facing and timer
; Clobbers: A, Y
.proc frog_think
    lda actor_timer, x
    beq @ready
    dec actor_timer, x
    jmp beetle_think
@ready:
    jsr on_ground
    bcc beetle_think
    lda #HOP_FRAMES
    sta actor_timer, x
    set_velocity actor_vy_lo, actor_vy_hi, -HOP_SPEED
    jmp patrol
.endproc

; A beetle or a slime walks under gravity.
; In:       X = slot
; Out:      its velocity and facing
; Clobbers: A, Y
.proc beetle_think
    jsr fall
    jmp patrol
.endproc

; A bat flies, bobbing down and up.
; In:       X = slot
; Out:      its velocity, facing and timer
; Clobbers: A, Y
.proc bat_think
    lda actor_timer, x
    inc actor_timer, x
    and #BOB_FRAMES
    bne @up
    set_velocity actor_vy_lo, actor_vy_hi, BOB_SPEED
    jmp patrol
@up:
    set_velocity actor_vy_lo, actor_vy_hi, -BOB_SPEED
    .assert * = patrol, error, "bat_think falls through to patrol"
.endproc

; Turn round if the mover met a wall, which it tells by zeroing vx.
; In:       X = slot
; Out:      its vx and facing
; Clobbers: A, Y
.proc patrol
    lda actor_vx_lo, x
    ora actor_vx_hi, x
    beq :+
    rts
:   lda actor_facing, x
    eor #Facing::left ^ Facing::right
    jmp face
.endproc

; An enemy's handler: face away from another enemy. Simply turning round would leave two that
; overlap for several frames shivering on the spot.
; In:       X = slot, Y = the other actor's
; Out:      its vx and facing
; Clobbers: A, Y, scratch
.proc enemy_hit
    lda actor_team, y
    and #ENEMY
    bne :+
    rts
:   jsr side_away
    jmp face
.endproc
