"""`python -m wrapsel` is the `wrapsel` command."""

from wrapsel.cli.main import main

raise SystemExit(main())
