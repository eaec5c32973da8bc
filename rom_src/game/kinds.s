; What each kind of actor is: a column of these tables, and two routines.

.include "game.inc"
.include "art.inc"

.macro row name, values
name: .byte values
    .assert * - name = KINDS, error, "a row needs a value for each kind"
.endmacro

.rodata

;                    none player          key     health  enemy_a enemy_b enemy_c enemy_d dummy
row kind_team,      {0,   PLAYER,         PICKUP, PICKUP, ENEMY,  ENEMY,  ENEMY,  ENEMY,  0}
row kind_mask,      {0,   PICKUP | ENEMY, PLAYER, PLAYER, PLAYER, PLAYER, PLAYER, PLAYER, 0}
; Added to the mask while enemies bump.
row kind_bump_mask, {0,   0,              0,      0,      ENEMY,  ENEMY,  ENEMY,  ENEMY,  0}
row kind_w,         {0,   8,              8,      8,      12,     12,     14,     8,      8}
row kind_h,         {0,   14,             12,     8,      9,      11,     10,     7,      8}
row kind_moves,     {0,   1,              0,      0,      1,      1,      1,      1,      0}
; The steady speed across, in 1/256 pixel a frame.
row kind_speed,     {0,   0,              0,      0,      112,    144,    208,    96,     0}
; The picture's width in sprites, its palette and its first tile.
row kind_columns,   {0,   2,              1,      1,      2,      2,      2,      1,      0}
row kind_palette,   {0,   0,              1,      1,      1,      2,      3,      2,      0}
kind_sprite:
    .byte 0, SPRITE_PLAYER, SPRITE_KEY, SPRITE_HEART
    .byte SPRITE_BEETLE, SPRITE_FROG, SPRITE_BAT, SPRITE_SLIME, 0
.assert * - kind_sprite = KINDS, error

.define ENEMY_THINKERS beetle_think, frog_think, bat_think, beetle_think
.define THINKERS idle, player_think, idle, idle, ENEMY_THINKERS, idle
think_lo: .lobytes THINKERS
think_hi: .hibytes THINKERS
.assert * - think_hi = KINDS, error

.define ENEMY_HANDLERS enemy_hit, enemy_hit, enemy_hit, enemy_hit
.define HANDLERS idle, player_hit, key_hit, health_hit, ENEMY_HANDLERS, idle
handler_lo: .lobytes HANDLERS
handler_hi: .hibytes HANDLERS
.assert * - handler_hi = KINDS, error

.zeropage

lower_slot: .res 1
upper_slot: .res 1

.code

; Let an actor choose its velocity.
; In:       X = slot, Y = its kind
; Out:      the actor's velocity
; Clobbers: A, Y, scratch
.proc think
    lda think_lo, y
    sta scratch
    lda think_hi, y
    sta scratch + 1
    jmp (scratch)
.endproc

; Run both actors' handlers. The pair routines call this.
; In:       X, Y = the slots
; Out:      whatever the handlers do
; Clobbers: A, scratch
.proc on_hit
    stx lower_slot
    sty upper_slot
    jsr handle
    ldx upper_slot
    ldy lower_slot
    jsr handle
    ldx lower_slot
    ldy upper_slot
    rts
.endproc

; Run one actor's handler.
; In:       X = its slot, Y = the other actor's
; Out:      whatever the handler does
; Clobbers: A, Y, scratch
.proc handle
    sty scratch + 2
    ldy actor_kind, x
    lda handler_lo, y
    sta scratch
    lda handler_hi, y
    sta scratch + 1
    ldy scratch + 2
    jmp (scratch)
.endproc

; For kinds with nothing to decide, or nothing to do when hit.
; In:       nothing
; Out:      nothing
; Clobbers: nothing
.proc idle
    rts
.endproc
