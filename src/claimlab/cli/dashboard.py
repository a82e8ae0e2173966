from pydantic import Field

from claimlab.cli.options import parse
from claimlab.reports.dashboard import dashboard
from claimlab.settings import Settings


class Options(Settings):
    """claimlab dashboard entity=TEAM    (needs `wandb login`)"""

    entity: str = Field(description="the W&B user or team")
    project: str = Field(default="claimlab", description="the W&B project")


def main(arguments: list[str]) -> None:
    options = parse(Options, arguments)
    print(dashboard(options.entity, options.project).save().url)
