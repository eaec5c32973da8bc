; What the game's files share. Throughout, X holds an actor's slot and survives calls.

.include "nes.inc"
.include "../collision/collision.inc"

.enum Kind
    none
    player
    key
    health
    enemy_a                             ; a beetle, which walks
    enemy_b                             ; a frog, which hops
    enemy_c                             ; a bat, which flies
    enemy_d                             ; a slime: a beetle of one sprite, so that many fit a line
    dummy                               ; does nothing and is not drawn; for trying the routines
.endenum
KINDS = Kind::dummy + 1

PLAYER = %001                           ; the teams
PICKUP = %010
ENEMY  = %100

.enum Facing
    right
    left
.endenum

; Each member is named after its routine, which is how the harness finds them.
.enum Mover
    edge
    sweep
    step
.endenum
MOVERS = Mover::step + 1

.enum PairRoutine
    grouped
    masked
    naive
.endenum
PAIR_ROUTINES = PairRoutine::naive + 1

.enum Sound
    jump
    option
    key
    heart
    clear
    hurt
.endenum

MAX_HEALTH = 5
NAME_LENGTH = 8                         ; tiles in the name of a choice, padded with blanks

; Store a 16-bit constant in a pair of actor arrays. Clobbers A.
.macro set_velocity lo, hi, value
    lda #<(value)
    sta lo, x
    lda #>(value)
    sta hi, x
.endmacro

; main.s
.globalzp scratch                       ; 4 bytes; any routine may clobber them, but not NMI
.globalzp clock                         ; counts updates
.global main

; video.s
.globalzp late
.global nmi, show_frame, screen_off, screen_on, oam, ground_colours
GROUND_COLOURS = 3

; sound.s
.global play_sound

; pad.s
.globalzp buttons_held, buttons_pressed
.global read_pad

; options.s
.globalzp mover, pair_routine, enemies_bump
.global switch_options, run_mover, run_pair_routine
.global mover_names, pair_routine_names, bump_names

; kinds.s
.global kind_team, kind_mask, kind_bump_mask, kind_w, kind_h, kind_speed, kind_moves
.global kind_sprite, kind_columns, kind_palette, think

; cast.s
.global actor_facing, actor_timer, actor_removed
.global spawn, mark_removed, remove_marked, refresh_masks, face, side_away, fall, on_ground

; player.s
.globalzp health, keys
.global player_think, player_hit, key_hit, health_hit

; enemies.s
.global beetle_think, frog_think, bat_think, enemy_hit

; rooms.s
.globalzp room, room_keys
.global load_room, check_room

; sprites.s
.global draw_actors

; hud.s
.globalzp hud_stale
.global hud_line, draw_hud_labels, draw_hud
HUD_ROW    = 2
HUD_LENGTH = LEVEL_COLUMNS + 4          ; the status line runs on into the row below
