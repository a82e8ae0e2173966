from pydantic import Field

from claimlab.cli.options import parse
from claimlab.records import ClaimlabError
from claimlab.reports.dashboard import dashboard
from claimlab.settings import Settings


class Options(Settings):
    """claimlab dashboard entity=TEAM    (needs `wandb login`)"""

    entity: str = Field(description="the W&B user or team")
    project: str = Field(default="claimlab", description="the W&B project")


def main(arguments: list[str]) -> None:
    options = parse(Options, arguments)
    workspace = dashboard(options.entity, options.project)
    import wandb
    from wandb.sdk.lib.service.service_connection import WandbApiFailedError

    try:
        if not wandb.login(prompt=False, verify=False):
            raise ClaimlabError("A dashboard needs an account. Run `wandb login`, and `wandb online` if it is off.")
        print(workspace.save().url)
    except (wandb.Error, WandbApiFailedError) as error:
        raise ClaimlabError(f"W&B did not save the dashboard ({error}). Check entity= and project=.") from None
