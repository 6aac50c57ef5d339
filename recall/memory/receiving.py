"""Taking in what the team has signed. While the default branch stands still, git is not started."""

import threading
from pathlib import Path

from recall.claims.wording import counted
from recall.host.place import Place
from recall.memory.call import Call
from recall.memory.team_intake import Intake
from recall.memory.team_state import Received, received, save_received, trusted_signers
from recall.team import branch
from recall.team.survey import Survey, moved_on, survey

_receiving = threading.Lock()


def receive(call: Call) -> None:
    """Bring the ledger up to date with the default branch, if that has moved."""
    git_dir = call.place.git_dir
    if git_dir is None or not call.memory.writable:
        return
    activity, clone = call.memory.activity, ascii(str(git_dir))
    stamp = f"{call.workspace} {branch.stamp(git_dir)}"
    if activity.get("team-stamp", clone, str) != stamp:
        catch_up(call, afresh=False)
        activity.put("team-stamp", clone, stamp)


def catch_up(call: Call, *, afresh: bool = True) -> Received | None:
    """Judge every entry, or only what changed. None if the default branch has never had a team."""

    def step(done: int, total: int) -> None:
        call.memory.give_way()
        call.progress(done, total)

    with _receiving:
        last = received(call)
        tip = _tip(call, last)
        if tip is None or not (last or branch.folder_version(tip)):
            return last
        if not call.writing:
            call = call.to_write()
            last = received(call)
        same = last and moved_on(last.survey, tip)
        if last and same and not afresh and _is_settled(call, last):
            last.survey = same
            save_received(call, last)
            return last
        found: Survey = same or survey(tip, last.survey if last else None, step)
        state = Intake(call, found, last or Received(Survey(tip)), afresh=afresh).run()
        _note_news(call, state, last)
        save_received(call, state)
    call.memory.index_later(call.scope)
    return state


def waiting_notice(call: Call) -> str | None:
    """One line for the person, never for the model, about entries not mentioned before."""
    # Not `call.workspace`: `receive` may have made the workspace since that was looked up.
    workspace = call.memory.workspaces.identify(call.place) or ""
    notice = call.memory.activity.get("team-notice", workspace, str)
    if notice:
        call.memory.activity.delete("team-notice", workspace)
    return notice


def _tip(call: Call, last: Received | None) -> branch.Tip | None:
    """Clones share one memory, so a clone that has not pulled must not take it backwards."""
    here = branch.default_tip(call.place.git_dir) if call.place.git_dir else None
    if last is None or (here and here.git_dir == last.survey.tip.git_dir):
        return here
    other = branch.default_tip(Path(last.survey.tip.git_dir))
    if other and _workspace_of(call, other) != call.workspace:
        other = None
    return branch.leading(here, other) if here and other else here or other


def _workspace_of(call: Call, tip: branch.Tip) -> str | None:
    git_dir = Path(tip.git_dir)
    return call.memory.workspaces.identify(Place(git_dir.parent, "", git_dir))


def _is_settled(call: Call, last: Received) -> bool:
    return last.trusted == set(trusted_signers(call, last.survey.team))


def _note_news(call: Call, state: Received, last: Received | None) -> None:
    activity = call.memory.activity
    news = []
    if state.waiting:
        signers = counted(len(set(state.waiting.values())), "signer")
        news.append(f"{len(state.waiting):,} waiting for your trust in {signers}")
    if state.invalid:
        news.append(f"{len(state.invalid):,} invalid")
    mentioned = {*last.waiting, *last.invalid} if last else set()
    is_new = not mentioned.issuperset([*state.waiting, *state.invalid])
    if not news:
        activity.delete("team-notice", call.workspace)
    elif is_new or activity.get("team-notice", call.workspace, str) is not None:
        notice = f"recall: team entries not in use: {', '.join(news)}. See `recall team status`."
        activity.put("team-notice", call.workspace, notice)
