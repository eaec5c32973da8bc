"""A game small enough to predict, with the variables of samples/game.dbg.

The first pad steers it: Right walks the player, A removes the enemy, B spends more than a frame
in the middle of an update, Up stops the updates for good, and Select halts the CPU.
"""

import shutil

from tests.harness.kit import SAMPLES, edited, put, sample
from tests.tiny import WARM_UP, assemble, rom

SOURCE = """
reset:  inc $22             ; boots
        lda #3
        sta $10             ; lives
        lda #1
        sta $0300           ; the player, in slot 0
        lda #40
        sta $0304
        lda #2
        sta $0303           ; an enemy, in slot 3
        lda #$80
        sta $030F
        lda #$FF
        sta $030B
        {warm_up}
        lda #$80
        sta $2000

main:   lda $23
wait:   cmp $23
        beq wait
        lda #1
        sta $4016
        lda #0
        sta $4016
        ldx #8
pads:   lda $4016
        lsr a
        ror $20
        lda $4017
        lsr a
        ror $21
        dex
        bne pads

        inc $11             ; score counts the updates begun
        inc $0305           ; noise in an empty slot
        lda $20
        and #$02
        beq quick
        ldy #30
slow:   dex
        bne slow
        dey
        bne slow
quick:  lda $20
        bpl still
        ldx #0
        jsr move
still:  lda $20
        and #$01
        beq alive
        lda #0
        sta $0303
alive:  lda $20
        and #$10
        bne stuck
        lda $20
        and #$04
        beq update_done
        .byte $02
update_done:
        jmp main

stuck:  jmp stuck

move:   clc
        lda $0304,x
        adc #{speed}
        sta $0304,x
        rts

nmi:    inc $23
        rti
"""


def build(folder, speed=1):
    """Writes game.nes, game.dbg and layout.toml, and gives the ROM's path."""
    source = SOURCE.format(speed=speed, warm_up=WARM_UP)
    _, labels = assemble(source)
    symbols = sample("game.dbg")
    # In the sample these are update_done, move and main::loop.
    for old, label in {"0x8020": "update_done", "0x8000": "move", "0x8010": "stuck"}.items():
        symbols = edited(symbols, f"val={old},", f"val={labels[label]},")
    put(folder / "game.dbg", symbols)
    shutil.copyfile(SAMPLES / "layout-v1.toml", folder / "layout.toml")
    return put(folder / "game.nes", rom(source))


def remove_cartridge_ram(folder):
    """Makes the header NES 2.0, in which the zeros that follow declare no RAM."""
    image = (folder / "game.nes").read_bytes()
    put(folder / "game.nes", image[:7] + b"\x08" + image[8:])


CARTRIDGE_LAYOUT = 'format = 1\n[variables]\nfirst = { symbol = "level", size = 1 }\n'

BOOT = [""] * 5
"""Rows for `fm2` that let the game start up."""


def add_boxes(folder):
    """The toy has no y, so all its actors stand on one line."""
    boxes = "\n[boxes.actors]\ny = 100\nw = 10\nh = 20\n"
    put(folder / "layout.toml", sample("layout-v1.toml") + boxes)


SAVER = rom("reset: inc $6000\nmain: jmp main\nnmi: rti", flags=2)
"""A ROM that counts in its battery RAM how often it has been switched on."""
