; The least that a program needs to use the collision routines. It drops a box on to a floor and
; on to another actor, once with each mover, and counts the hits of each pair routine.

.include "collision.inc"

FLOOR_ROW = 20

.segment "HEADER"
    .byte "NES", $1A, 1, 0, 0, %00001000, 0, 0, 7, 7

.segment "VECTORS"
    .addr finished, reset, finished

.bss

hits:     .res 1
landings: .res 3                        ; the box's y after step, sweep and edge

.macro set field, slot, value
    lda #value
    sta field + slot
.endmacro

.macro drop mover, index
    set actor_y, 0, FLOOR_ROW * TILE_SIZE - 20
    set actor_vy_hi, 0, MAX_SPEED / PIXEL
    ldx #0
    jsr mover
    lda actor_y
    sta landings + index
.endmacro

.code

reset:
    ldx #$FF
    txs

    lda #Shape::empty
    ldx #LEVEL_HEIGHT
:   .repeat 4, quarter
        sta level_map - 1 + quarter * LEVEL_HEIGHT, x
    .endrepeat
    dex
    bne :-
    stx hits

    ldx #MAX_ACTORS - 1
:   lda #Shape::thin_floor
    sta level_map + FLOOR_ROW * LEVEL_COLUMNS, x
    lda #0
    sta actor_kind, x
    dex
    bpl :-
    jsr survey_level

    .repeat 2, slot
        set actor_kind, slot, 1
        set actor_x, slot, 100
        set actor_y, slot, FLOOR_ROW * TILE_SIZE - 8
        set actor_w, slot, 8
        set actor_h, slot, 8
        set actor_team, slot, 1
        set actor_mask, slot, 1
    .endrepeat
    jsr regroup

    lda #0
    sta actor_vx_lo
    sta actor_vx_hi
    sta actor_vy_lo
    sta actor_sx_lo
    sta actor_sx_hi
    sta actor_sy_lo
    sta actor_sy_hi
    drop step, 0
    drop sweep, 1
    drop edge, 2

    jsr naive
    jsr masked
    jsr grouped
finished:
    jmp finished

on_hit:
    inc hits
    rts
