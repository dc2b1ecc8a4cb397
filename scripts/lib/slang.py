"""slang's command, which PyPI's pyslang has only as a library."""

import shlex
import sys

from pyslang.driver import Driver

driver = Driver()
driver.addStandardArgs()
is_clean = (
    driver.parseCommandLine(shlex.join(sys.argv))
    and driver.processOptions()
    and driver.parseAllSources()
    and driver.runFullCompilation(quiet=True)
)
sys.exit(0 if is_clean else 1)
