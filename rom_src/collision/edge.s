; edge: sweep's result from any free start, by looking only at the pixels that a move uncovers.
;
; The box is known to be free where it stands. So a step across uncovers one column of pixels, and
; a step up or down one line. survey.s has the tables that answer for either in a few reads.

.include "internal.inc"

.zeropage

pixels:     .res 1                      ; signed; those still to go
old_x:      .res 1                      ; before the step across that is being tried
ahead:      .res 1                      ; the column of pixels that the step uncovers
line:       .res 1                      ; the line of pixels being looked at
last_line:  .res 1                      ; the furthest that a rise or fall uncovers
reached:    .res 1                      ; the line that a search down the column has got to
tiles:      .res 2                      ; points to the row of survey_map that holds `line`
lines:      .res 1                      ; a bit for each line of that row that is solid at the box
right:      .res 1                      ; the box's last column of pixels
left_tile:  .res 1                      ; offsets in the row
right_tile: .res 1

; Point `tiles` at the row that holds line Y. Clobbers A.
.macro point_at_row
    lda survey_row_lo, y
    sta tiles
    lda survey_row_hi, y
    sta tiles + 1
.endmacro

; A = the lines that are solid at column `ahead`, in the tile at offset Y of the row. Clobbers Y.
.macro lines_ahead
    lda ahead
    and #TILE_SIZE - 1
    ora (tiles), y
    tay
    lda lines_at, y
.endmacro

; Zero a velocity. Clobbers A.
.macro stop velocity_lo, velocity_hi
    lda #0
    sta velocity_lo, x
    sta velocity_hi, x
.endmacro

collision_page

; Move an actor by its velocity, following slopes and stopping at solids. From inside a solid it
; moves no further than sweep could, but may end somewhere else.
; In:       X = slot; survey_level has run since level_map last changed
; Out:      the actor's position and remainders; a blocked axis has its velocity zeroed
; Clobbers: A, Y
; Cycles:   at most 910, plus 775 for each pixel across
.proc edge
    take_across
    beq edge_vertical
    jmp edge_across
.endproc

; The vertical half of edge.
; In:       X = slot
; Out:      the actor's y, sy and vy
; Clobbers: A, Y
.proc edge_vertical
    take_down
    bne :+
    rts
:   bmi edge_up
    .assert * = edge_down, error, "edge_vertical falls through to edge_down"
.endproc

; Fall, a row of tiles at a time.
; In:       X = slot; A = pixels, 1 to 16
; Out:      the actor's y and vy
; Clobbers: A, Y
.proc edge_down
    sta pixels
    lda actor_y, x
    clc
    adc actor_h, x
    bcs stop_vertical                   ; the box hangs out of the level
    tay
    jsr solid_lines
    and line_bit, y
    bne stop_vertical                   ; standing: by far the commonest fall

    dey
    tya
    clc
    adc pixels
    sta last_line
    iny
@row:
    lda lines
    and lines_from, y
    bne @search
    tya
    ora #TILE_SIZE - 1
    cmp last_line
    bcs shift_vertical
    tay
    iny
    jsr solid_lines
    jmp @row

@next_line:
    cpy last_line
    beq shift_vertical
    iny
@search:
    lda lines
    and line_bit, y
    beq @next_line
    tya
    sec
    sbc actor_h, x
    sta actor_y, x
    .assert * = stop_vertical, error, "edge_down falls through to stop_vertical"
.endproc

; End a rise or fall that met a solid.
; In:       X = slot
; Out:      the actor's vy
; Clobbers: A
.proc stop_vertical
    stop actor_vy_lo, actor_vy_hi
    rts
.endproc

; End a rise or fall that met nothing.
; In:       X = slot; pixels
; Out:      the actor's y
; Clobbers: A
.proc shift_vertical
    lda actor_y, x
    clc
    adc pixels
    sta actor_y, x
    rts
.endproc

; Rise, a row of tiles at a time. Above line 0 the count wraps to 255, which is solid.
; In:       X = slot; A = pixels, -1 to -16
; Out:      the actor's y and vy
; Clobbers: A, Y
.proc edge_up
    sta pixels
    clc
    adc actor_y, x
    sta last_line
    ldy actor_y, x
@row:
    dey
    jsr solid_lines
    and lines_to, y
    bne @search
    tya
    and #<-TILE_SIZE
    tay
    clc
    sbc last_line                       ; not cmp, since last_line may have wrapped
    bpl @row
    bmi shift_vertical                  ; always

@next_line:
    cpy last_line
    beq shift_vertical
    dey
@search:
    lda lines
    and line_bit, y
    beq @next_line
    iny
    tya
    sta actor_y, x
    jmp stop_vertical
.endproc

collision_page

; The horizontal half of edge, which goes on to the vertical half. One tile usually settles a
; step: the one that holds the pixel ahead of the box and just below it.
; In:       X = slot; A = signed pixels, not zero, with N to match
; Out:      as edge
; Clobbers: A, Y
.proc edge_across
    sta pixels
next_pixel:
    bmi leftwards
    dec pixels
    lda actor_x, x
    sta old_x
    clc
    adc actor_w, x
    bcs wall
    inc actor_x, x
    bcc look                            ; always

wall:
    lda old_x
    sta actor_x, x
    stop actor_vx_lo, actor_vx_hi
    jmp edge_vertical

leftwards:
    inc pixels
    ldy actor_x, x
    sty old_x
    beq wall
    dey
    tya
    sta actor_x, x
    clc

look:
    sta ahead
    lda actor_y, x
    adc actor_h, x
    bcs wall                            ; the box hangs out of the level
    sta line
    tay
    point_at_row
    lda ahead
    lsr a
    lsr a
    .assert .sizeof(Tile) = 2 && Tile::clear_from = 1, error
    ora #1
    tay
    lda actor_y, x
    cmp (tiles), y
    bcc tall_look                       ; a tile higher up may be in the way
    dey
    lines_ahead
    ldy line
    and lines_to, y
    beq free
    cmp line_bit, y
    bne rough
standing:
    lda pixels
    bne next_pixel
    jmp edge_from_ground

rough:
    and lines_to - 1, y
    cmp line_bit - 1, y
    beq slope
tall_look:
    jsr column_ahead
    beq free
    bcs wall

    ; Only the pixel at the box's foot is solid. Climbing on to it uncovers the line above the box.
slope:
    ldy actor_y, x
    dey
    jsr solid_lines
    and line_bit, y
    bne blocked
    dec actor_y, x
    jmp standing
blocked:
    jmp wall

free:
    lda actor_vy_hi, x
    bmi rising                          ; a rising actor does not stick to a down slope
    jsr solid_lines_again
    and lines_from, y
    bne near_ground
    lda line_bit, y
    bmi next_row
in_the_air:
    lda pixels
    beq edge_from_air
go_on:
    jmp next_pixel
rising:
    lda pixels
    bne go_on
    jmp edge_vertical

next_row:                               ; which holds the second line down
    iny
    jsr solid_lines
    jmp second_line
near_ground:
    and line_bit, y
    bne standing
    iny
    lda lines
second_line:
    and line_bit, y
    beq in_the_air
    inc actor_y, x
    jmp standing
.endproc

; The vertical half of edge, when vy is not negative and the two lines below are known to be clear.
; In:       X = slot
; Out:      the actor's y, sy and vy
; Clobbers: A, Y
.proc edge_from_air
    take_down
    bne :+
    rts
:   cmp #2 + 1
    bcs :+
    adc actor_y, x
    sta actor_y, x
    rts
:   jmp edge_down
.endproc

; The vertical half of edge, when the ground is known to be underfoot.
; In:       X = slot
; Out:      the actor's y, sy and vy
; Clobbers: A, Y
.proc edge_from_ground
    take_down
    beq @done
    bmi @jump
    stop actor_vy_lo, actor_vy_hi
@done:
    rts
@jump:
    jmp edge_up
.endproc

collision_page

; Search the column of pixels ahead of a box, from its top down to its foot.
; In:       X = slot; ahead; line = the one below the box
; Out:      Z set if all are clear, and then `tiles` points to the row of `line`; otherwise
;           carry clear if only the foot's pixel is solid
; Clobbers: A, Y
.proc column_ahead
    ldy actor_y, x
@row:
    sty reached
    point_at_row
    ldy ahead
    lda tile_offset, y
    tay
    lines_ahead
    ldy reached
    and lines_from, y
    sta lines
    tya
    ora #TILE_SIZE - 1
    tay
    iny
    cpy line
    bcs @last_row
    lda lines
    beq @row
    sec
    rts

@last_row:
    ldy line
    point_at_row
    lda lines
    and lines_to - 1, y
    beq @done
    eor line_bit - 1, y
    cmp #1
    lda #1
@done:
    rts
.endproc

; Which lines of a row of tiles hold a solid pixel within the width of an actor's box?
; In:       X = slot; Y = any line of the row, and survives
; Out:      A and `lines` = a bit for each line; line = Y; `tiles` points to the row
; Clobbers: nothing else
.proc solid_lines
    sty line
    point_at_row
    .assert * = solid_lines_again, error, "solid_lines falls through to solid_lines_again"
.endproc

; The same, with the row already chosen.
; In:       X = slot; line, tiles
; Out:      A and `lines`; Y = line
; Clobbers: nothing else
.proc solid_lines_again
    ldy actor_x, x
    lda tile_offset, y
    tay
    lda (tiles), y
    .assert OPEN_AIR = 0, error
    beq @done
    cmp #FULL_TILE
    bne @shapes
@all:
    lda #$FF
@done:
    sta lines
    ldy line
    rts

@shapes:
    sty left_tile
    lda actor_x, x
    and #TILE_SIZE - 1
    ora (tiles), y
    tay
    lda lines_rightwards, y
    sta lines

    ldy actor_w, x
    dey
    tya
    clc
    adc actor_x, x
    bcs @all                            ; the box hangs out of the level
    sta right
    tay
    lda tile_offset, y
    sta right_tile
    tay
    lda right
    and #TILE_SIZE - 1
    ora (tiles), y
    tay
    lda lines_leftwards, y

    ldy right_tile
    cpy left_tile
    beq @one_tile
    ora lines
    .assert .sizeof(Tile) = 2, error
    dey
    dey
    cpy left_tile
    beq @done
    sta lines                           ; a third tile lies between, and is covered whole
    lda (tiles), y
    tay
    lda lines_rightwards, y
    ora lines
    jmp @done

    ; A line of a shape is one run of pixels. If it reaches both edges' sides, it is in the box.
@one_tile:
    and lines
    jmp @done
.endproc
