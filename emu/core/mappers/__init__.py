"""Lists the cartridge boards, one to a file, by iNES mapper number."""

from typing import Final

from emu.core.mappers.action53 import Action53
from emu.core.mappers.axrom import Axrom
from emu.core.mappers.bnrom import Bnrom
from emu.core.mappers.cnrom import Cnrom
from emu.core.mappers.gtrom import Gtrom
from emu.core.mappers.gxrom import Gxrom
from emu.core.mappers.mapper import Mapper
from emu.core.mappers.mmc1 import Mmc1
from emu.core.mappers.mmc3 import Mmc3
from emu.core.mappers.nrom import Nrom
from emu.core.mappers.unrom512 import Unrom512
from emu.core.mappers.uxrom import Uxrom

MAPPERS: Final[dict[int, type[Mapper]]] = {
    0: Nrom,
    1: Mmc1,
    2: Uxrom,
    3: Cnrom,
    4: Mmc3,
    7: Axrom,
    28: Action53,
    30: Unrom512,
    34: Bnrom,
    66: Gxrom,
    111: Gtrom,
}
