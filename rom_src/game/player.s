; The player, and the things that the player picks up.

.include "game.inc"

; Speeds, a frame. Those across are multiples of ACCELERATION, so that vx meets them exactly.
ACCELERATION = PIXEL / 8
WALK_SPEED   = 12 * ACCELERATION
CREEP_SPEED  = ACCELERATION
RECOIL_SPEED = 16 * ACCELERATION
RECOIL_LIFT  = 5 * PIXEL / 2
JUMP_SPEED   = 9 * PIXEL / 2
DIVE_SPEED   = MAX_SPEED

SAFE_FRAMES = 90                        ; after being hurt; actor_timer counts them down

.zeropage

health: .res 1
keys:   .res 1                          ; collected in this room

.rodata

; The speed to aim for, by the buttons Right, Left and Down as bits 2, 1 and 0.
.define AIMS 0, 0, -WALK_SPEED, -CREEP_SPEED, WALK_SPEED, CREEP_SPEED, 0, 0
aim_lo: .lobytes AIMS
aim_hi: .hibytes AIMS

.code

; Turn the buttons into a velocity.
; In:       X = slot; buttons_held, buttons_pressed
; Out:      its velocity, facing and timer
; Clobbers: A, Y, scratch
.proc player_think
    lda actor_timer, x
    beq :+
    dec actor_timer, x
:   jsr steer
    jsr fall

    lda buttons_pressed
    and #BUTTON_A | BUTTON_DOWN
    beq @done
    jsr on_ground
    lda buttons_pressed
    bcc @in_the_air
    and #BUTTON_A
    beq @done
    set_velocity actor_vy_lo, actor_vy_hi, -JUMP_SPEED
    lda #Sound::jump
    jmp play_sound

@in_the_air:
    and #BUTTON_DOWN
    beq @done
    set_velocity actor_vy_lo, actor_vy_hi, DIVE_SPEED
@done:
    rts
.endproc

; Bring vx one step nearer to the speed that the buttons ask for.
; In:       X = slot; buttons_held
; Out:      its vx and facing
; Clobbers: A, Y, scratch
.proc steer
    shortfall = scratch

    lda buttons_held
    .assert BUTTON_DOWN = 1 << 5 && BUTTON_LEFT = 1 << 6 && BUTTON_RIGHT = 1 << 7, error
    .repeat 5
        lsr a
    .endrepeat
    tay

    lda aim_lo, y
    ora aim_hi, y
    beq :+
    lda aim_hi, y
    asl a                               ; the sign, as a Facing
    lda #0
    rol a
    sta actor_facing, x

:   lda aim_lo, y
    sec
    sbc actor_vx_lo, x
    sta shortfall
    lda aim_hi, y
    sbc actor_vx_hi, x
    bmi @leftwards
    ora shortfall
    beq @done

    lda actor_vx_lo, x
    clc
    adc #ACCELERATION
    sta actor_vx_lo, x
    bcc @done
    inc actor_vx_hi, x
    rts

@leftwards:
    lda actor_vx_lo, x
    sec
    sbc #ACCELERATION
    sta actor_vx_lo, x
    bcs @done
    dec actor_vx_hi, x
@done:
    rts
.endproc

; The player's handler: an enemy costs one health and throws the player back.
; In:       X = slot, Y = the other actor's
; Out:      health; the player's velocity and timer, and its mark if that was the last health
; Clobbers: A, Y, scratch
.proc player_hit
    lda actor_team, y
    and #ENEMY
    beq @done
    lda actor_timer, x
    bne @done

    lda #SAFE_FRAMES
    sta actor_timer, x
    inc hud_stale
    dec health
    bne :+
    jsr mark_removed
:   set_velocity actor_vy_lo, actor_vy_hi, -RECOIL_LIFT
    jsr side_away
    bne @left
    set_velocity actor_vx_lo, actor_vx_hi, RECOIL_SPEED
    jmp @cry
@left:
    set_velocity actor_vx_lo, actor_vx_hi, -RECOIL_SPEED
@cry:
    lda #Sound::hurt
    jmp play_sound
@done:
    rts
.endproc

; A key's handler. A marked key is still in the pass, and must not be collected twice.
; In:       X = slot
; Out:      keys; the key's mark
; Clobbers: A, Y, scratch
.proc key_hit
    lda actor_removed, x
    bne @done
    jsr mark_removed
    inc keys
    inc hud_stale
    lda #Sound::key
    ldy keys
    cpy room_keys
    bne :+
    lda #Sound::clear
:   jmp play_sound
@done:
    rts
.endproc

; A heart's handler. It stays for later if health is full, and comes too late if there is none.
; In:       X = slot
; Out:      health; the heart's mark
; Clobbers: A, Y, scratch
.proc health_hit
    lda actor_removed, x
    bne @done
    lda health
    beq @done
    cmp #MAX_HEALTH
    bcs @done
    jsr mark_removed
    inc health
    inc hud_stale
    lda #Sound::heart
    jmp play_sound
@done:
    rts
.endproc
