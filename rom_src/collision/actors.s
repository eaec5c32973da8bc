; The actors: one array for each field, so that a slot number in X or Y reaches them all.

.include "collision.inc"

.bss

actor_kind:  .res MAX_ACTORS
actor_x:     .res MAX_ACTORS
actor_y:     .res MAX_ACTORS
actor_w:     .res MAX_ACTORS
actor_h:     .res MAX_ACTORS
actor_team:  .res MAX_ACTORS
actor_mask:  .res MAX_ACTORS
actor_vx_lo: .res MAX_ACTORS
actor_vx_hi: .res MAX_ACTORS
actor_vy_lo: .res MAX_ACTORS
actor_vy_hi: .res MAX_ACTORS
actor_sx_lo: .res MAX_ACTORS
actor_sx_hi: .res MAX_ACTORS
actor_sy_lo: .res MAX_ACTORS
actor_sy_hi: .res MAX_ACTORS
