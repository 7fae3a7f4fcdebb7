import sys

from sp_study.cli import main

sys.exit(main())
