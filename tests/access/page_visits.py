"""A request for each of the members' pages, and for what is open to all."""

from tests.access.visits import OK, listing, neutral, read, write
from tests.access.world import PASSWORD

OPEN = {"anonymous": OK, "member": OK}


def page_visits(w):
    row, wait, task = f"/forms/orders/{w.row}", f"/inbox/wait/{w.wait}/", f"/inbox/task/{w.task}/"
    new = dict.fromkeys(["new_password1", "new_password2"], "another long password")
    return [
        neutral("/healthz", **OPEN),
        # No worker runs here, and no token for metrics is set.
        neutral("/readyz", anonymous=503, member=503, outsider=503, owner=503),
        neutral("/metrics", anonymous=404, member=404, outsider=404, owner=404),
        neutral("/static/agent_platform/page.css", **OPEN),
        neutral("/login/", **OPEN),
        neutral("/admin/login/", **OPEN),
        neutral("/logout/", body={}, **OPEN),
        neutral("/language/", body={"language": "en"}, **OPEN),
        neutral("/password/", member=OK),
        neutral("/time-zone/", member=OK),
        # A member changes their own, which is one of the tenant's rows.
        write("/time-zone/", body={"time_zone": "Kolkata"}, member=None, outsider=OK),
        write("/password/", body={"old_password": PASSWORD, **new}, member=OK, outsider=OK),
        listing("/", member=OK),
        write("/example/", outsider=OK),
        listing("/forms/", member=OK),
        neutral("/forms/orders/", **OPEN),
        read("/forms/orders"),
        read("/forms/orders/export"),
        read("/forms/orders/add"),
        write("/forms/orders/add", body={"sku": "a"}),
        read(row),
        read(f"{row}/edit"),
        write(f"{row}/edit", body={"sku": "a"}),
        read(f"{row}/delete"),
        write(f"{row}/delete"),
        listing("/start/"),
        listing("/designer/"),
        read(f"/designer/{w.draft}"),
        listing("/runs/", member=OK),
        read(f"/runs/{w.run}", member=404),
        listing("/inbox/", member=OK),
        neutral("/inbox/decided/", member=OK),
        read(wait, member=404),
        write(wait, body={"decision": "approve"}, member=404),
        read(task, member=404),
        write(task, body={"decision": "approve"}, member=404),
        write(f"/inbox/notice/{w.notice}/dismiss/", member=404),
        listing("/chat/"),
        read(f"/chat/{w.conversation}"),
    ]
