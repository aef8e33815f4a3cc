"""For launchers: `accelerate launch -m boomvvt_core train RECIPE.toml`."""

import sys

from .cli.main import main

sys.exit(main())
