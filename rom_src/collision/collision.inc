; The collision routines: all that a game needs to know to link them.
;
; Assemble the .s files of this folder, and give the linker these segments:
;
;   ZEROPAGE        the routines own their bytes, so they must not be called from an interrupt
;   BSS             the actors; link actors.s first, or page crossings may add a few cycles
;   COLLISION       code and tables, in ROM, with align = $100
;   COLLISION_RAM   the level and what is prepared from it, in any RAM, with align = $100
;
; None of that RAM need be cleared. Fill level_map and the actor arrays, and export on_hit.
;
; A game needs only actors.s and the files of the routines that it calls:
;
;   naive, masked, grouped   the file of that name
;   step, sweep              the file of that name, level.s, probe.s and take.s
;   edge                     edge.s, level.s and survey.s
;
; Positions and sizes are whole pixels. Velocities and remainders are signed 16-bit numbers of
; 1/256 pixel. Cycle counts include the JSR and the RTS.

MAX_ACTORS    = 32
TILE_SIZE     = 8                       ; pixels each way
LEVEL_COLUMNS = 32
LEVEL_ROWS    = 30
LEVEL_HEIGHT  = LEVEL_ROWS * TILE_SIZE
PIXEL         = 256                     ; one pixel, in the units of velocity
MAX_SPEED     = 16 * PIXEL              ; a frame, either way

; What a byte of level_map can be. shapes.inc draws each.
.enum Shape
    empty
    full
    steep_up
    steep_down
    gentle_up_low
    gentle_up_high
    gentle_down_high
    gentle_down_low
    ceiling_left
    ceiling_right
    thin_floor
    thin_wall
.endenum
SHAPES = Shape::thin_wall + 1

; A Shape for each tile, row by row. Every pixel outside the level is solid.
.global level_map

; One byte for each slot.
.global actor_kind                      ; 0 in an empty slot; other values are the game's
.global actor_x, actor_y                ; the top left pixel, inside the level
.global actor_w, actor_h                ; from 1; up to 16 x 24 to move, 24 x 24 to meet
.global actor_team                      ; a bit for each team that it is on
.global actor_mask                      ; a bit for each team that it wants to meet
.global actor_vx_lo, actor_vx_hi        ; velocity
.global actor_vy_lo, actor_vy_hi
.global actor_sx_lo, actor_sx_hi        ; remainder, -128 to +128
.global actor_sy_lo, actor_sy_hi

; Actor against the level. X is the slot, and survives.
.global step, sweep, edge               ; move the actor by its velocity; edge is the quickest
.global probe_actor                     ; carry set if its box, shifted by A and Y, meets a solid

; edge needs this after any change to level_map.
.global survey_level

; Actor against actor.
.global naive, masked, grouped          ; call on_hit for each pair that meets, in the same order

; grouped needs this after a spawn, a removal, or a change of team or mask. For a removal,
; ungroup with the slot in X does as well and is quicker.
.global regroup, ungroup

; The game supplies this. X and Y are the slots, X the lower, and both must survive. It may
; change velocities. Removing, spawning, and changing a box, team or mask must wait for the end
; of the pass.
.global on_hit
