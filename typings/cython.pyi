from p3dcollide.engine.stand_in import *  # noqa: F403
