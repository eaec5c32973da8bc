; The console's registers, and the bits of them that the game uses.

PPUCTRL      = $2000
PPUMASK      = $2001
PPUSTATUS    = $2002
OAMADDR      = $2003
PPUSCROLL    = $2005
PPUADDR      = $2006
PPUDATA      = $2007
APU_CHANNELS = $4000
DMC_FREQ     = $4010
OAMDMA       = $4014
APU_STATUS   = $4015
JOY1         = $4016
APU_FRAME    = $4017

CTRL_NMI          = %10000000
CTRL_TALL_SPRITES = %00100000
MASK_SHOW_ALL     = %00011110
MASK_GREY         = %00000001
STATUS_SFX        = %00001011           ; both pulse channels and the noise
APU_FRAME_NO_IRQ  = %01000000
OAM_FLIP_X        = %01000000

NAMETABLE  = $2000
ATTRIBUTES = $23C0
PALETTES   = $3F00

BUTTON_A      = %00000001
BUTTON_B      = %00000010
BUTTON_SELECT = %00000100
BUTTON_START  = %00001000
BUTTON_UP     = %00010000
BUTTON_DOWN   = %00100000
BUTTON_LEFT   = %01000000
BUTTON_RIGHT  = %10000000

; Point PPUDATA at an address. Clobbers A.
.macro ppu_address address
    lda #>(address)
    sta PPUADDR
    lda #<(address)
    sta PPUADDR
.endmacro
