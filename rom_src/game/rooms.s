; Rooms: how one is written, loaded and left. To add one, include it and list it in ROOM_LIST.
;
; A room is 30 strings of 32 characters from the legend, then its title and colours, then its
; cast in slot order.

.include "game.inc"
.include "text.inc"

START_HEALTH  = 3
LINGER_FRAMES = 60                      ; from the last key or the last health to the next room

TITLE_COLUMN  = 7
TITLE_LENGTH  = 24
DRESSING_SIZE = TITLE_LENGTH + GROUND_COLOURS

.zeropage

room:      .res 1                       ; index in ROOM_LIST
room_keys: .res 1                       ; how many it began with
lingered:  .res 1                       ; frames
source:    .res 2                       ; the part of the room being read
target:    .res 2                       ; the part of level_map being written

.rodata

; Give a character its collision shape and its picture. In a room's strings it then assembles to
; the offset of that entry.
.macro terrain character, shape, tile
    .charmap character, * - legend
    .byte Shape::shape, tile
.endmacro

legend:
    terrain '.', empty,            TILE_BLANK
    terrain '#', full,             TILE_EARTH
    terrain '/', steep_up,         TILE_STEEP_UP
    terrain '\', steep_down,       TILE_STEEP_DOWN
    terrain 'a', gentle_up_low,    TILE_GENTLE_UP
    terrain 'b', gentle_up_high,   TILE_GENTLE_UP + 1
    terrain 'c', gentle_down_high, TILE_GENTLE_DOWN
    terrain 'd', gentle_down_low,  TILE_GENTLE_DOWN + 1
    terrain 'p', ceiling_left,     TILE_CEILING_LEFT
    terrain 'q', ceiling_right,    TILE_CEILING_RIGHT
    terrain '-', thin_floor,       TILE_THIN_FLOOR
    terrain '|', thin_wall,        TILE_THIN_WALL
    terrain '=', full,             TILE_GRASS
    terrain '[', full,             TILE_UNDER_UP
    terrain ']', full,             TILE_UNDER_DOWN
    terrain 'w', empty,            TILE_TUFT
    terrain 'f', empty,            TILE_FLOWER
    terrain '*', empty,            TILE_STAR
    terrain '`', empty,            TILE_FAINT_STAR
    terrain 'o', empty,            TILE_MOON
    terrain '(', empty,            TILE_CLOUD
    terrain '~', empty,            TILE_CLOUD + 1
    terrain ')', empty,            TILE_CLOUD + 2

; One of the cast, by the top left pixel of its box. A head start, up to 127/256 pixel, keeps a
; crowd from all taking their pixels, and so their cycles, on the same frames.
.macro actor kind, left, top, facing, head_start
    .byte Kind::kind, left, top
    .ifblank facing
        .byte Facing::right
    .else
        .byte Facing::facing
    .endif
    .byte head_start + 0
.endmacro

; A title of capitals, spaces and colons, and the three colours of the ground.
.macro dressing name, title, colours
    .assert * - name = LEVEL_COLUMNS * LEVEL_ROWS, error, "a room is 30 rows of 32 tiles"
    .byte title
    .res TITLE_LENGTH - .strlen(title), TILE_BLANK
    .byte colours
.endmacro

.macro end_cast
    .byte Kind::none
.endmacro

.include "../rooms/meadow.inc"
.include "../rooms/peaks.inc"
.include "../rooms/crowd.inc"
.include "../rooms/garden.inc"

.define ROOM_LIST meadow, peaks, crowd, garden
room_lo: .lobytes ROOM_LIST
room_hi: .hibytes ROOM_LIST
ROOMS = * - room_hi

.code

; After the last key go on to the next room; after the last health start this one again.
; Select with Up held skips a room.
; In:       keys, health, the buttons
; Out:      a room is loaded, once LINGER_FRAMES have passed
; Clobbers: A, X, Y, scratch
.proc check_room
    lda buttons_held
    and #BUTTON_UP
    beq :+
    lda buttons_pressed
    and #BUTTON_SELECT
    bne next_room

:   lda health
    beq @over
    lda keys
    cmp room_keys
    bne @done
@over:
    inc lingered
    lda lingered
    cmp #LINGER_FRAMES
    beq @leave
@done:
    rts

@leave:
    lda keys
    cmp room_keys
    bne load_room
    .assert * = next_room, error, "check_room falls through to next_room"
.endproc

; Start the next room, or the first after the last.
; In:       room
; Out:      as load_room
; Clobbers: A, X, Y, scratch
.proc next_room
    ldx room
    inx
    cpx #ROOMS
    bne :+
    ldx #0
:   stx room
    .assert * = load_room, error, "next_room falls through to load_room"
.endproc

; Start a room afresh. The screen is dark for the few frames that this takes.
; In:       room
; Out:      level_map, the screen, the actors, health and keys
; Clobbers: A, X, Y, scratch
.proc load_room
    jsr screen_off
    ldx room
    lda room_lo, x
    sta source
    lda room_hi, x
    sta source + 1
    jsr load_tiles
    jsr survey_level
    jsr load_dressing
    jsr load_cast
    jsr regroup
    lda #START_HEALTH
    sta health
    lda #0
    sta keys
    sta lingered
    jsr draw_hud_labels
    jmp screen_on
.endproc

; Add a row of tiles to a pointer. Clobbers A.
.macro next_row pointer
    lda pointer
    clc
    adc #LEVEL_COLUMNS
    sta pointer
    bcc :+
    inc pointer + 1
:
.endmacro

; Copy a room's shapes to the collision map and its pictures to the screen.
; In:       source = the room; the screen is off
; Out:      level_map; source = the room's dressing
; Clobbers: A, X, Y, scratch
.proc load_tiles
    rows_left = scratch

    ppu_address NAMETABLE
    lda #<level_map
    sta target
    lda #>level_map
    sta target + 1
    lda #LEVEL_ROWS
    sta rows_left
@row:
    ldy #0
@tile:
    lda (source), y
    tax
    lda legend, x
    sta (target), y
    lda legend + 1, x
    sta PPUDATA
    iny
    cpy #LEVEL_COLUMNS
    bne @tile
    next_row source
    next_row target
    dec rows_left
    bne @row
    rts
.endproc

; Write a room's title on the screen, and choose its colours.
; In:       source = the dressing; the screen is off
; Out:      ground_colours
; Clobbers: A, Y
.proc load_dressing
    ppu_address NAMETABLE + (HUD_ROW + 1) * LEVEL_COLUMNS + TITLE_COLUMN
    ldy #0
@letter:
    lda (source), y
    sta PPUDATA
    iny
    cpy #TITLE_LENGTH
    bne @letter
@colour:
    lda (source), y
    sta ground_colours - TITLE_LENGTH, y
    iny
    cpy #DRESSING_SIZE
    bne @colour
    rts
.endproc

; Replace all the actors with a room's cast.
; In:       source = the dressing, which the cast follows
; Out:      the actors, room_keys
; Clobbers: A, X, Y, scratch
.proc load_cast
    offset = scratch

    lda #DRESSING_SIZE
    sta offset
    lda #0
    sta room_keys
    ldx #MAX_ACTORS
:   dex
    sta actor_kind, x
    bne :-

@actor:
    ldy offset
    lda (source), y
    beq @done
    cmp #Kind::key
    bne :+
    inc room_keys
:   sta actor_kind, x
    iny
    lda (source), y
    sta actor_x, x
    iny
    lda (source), y
    sta actor_y, x
    iny
    lda (source), y
    pha
    iny
    lda (source), y
    pha
    iny
    sty offset
    lda actor_kind, x
    jsr spawn
    pla
    sta actor_sx_lo, x
    pla
    jsr face
    inx
    cpx #MAX_ACTORS
    bne @actor
@done:
    rts
.endproc
