from copy import deepcopy

from planner.models import Adoption
from tests.planner.conftest import BROKEN, SIMPLE, loans
from tests.support.dsl import script
from tests.support.records import column
from tests.support.runs import DEFINITIONS

STATISTICS, PAGE = DEFINITIONS + "planner-adoption-stat", "/admin/planner/adoption/"


def test_edits_by_hand_are_counted_by_place_against_the_baseline(planner, tenant):
    draft = planner.plan(loans())
    dsl = deepcopy(draft["dsl"])

    def places(dsl):
        planner.client.put(DEFINITIONS + "update", {"id": draft["defId"], "dsl": dsl}).ok()
        return Adoption.rows.of(tenant.pk).get().edit_count

    dsl["nodes"].reverse()
    dsl["nodes"][0]["position"] = {"x": 1, "y": 2}
    assert places(dsl) == 0
    dsl["nodes"][1]["config"]["args"]["fields"][0]["title"] = "Item"
    assert places(dsl) == 1
    dsl["nodes"][2]["config"]["args"]["model"]["columns"].insert(0, column("borrower"))
    assert places(dsl) == 2
    dsl["nodes"].append(script("extra", "return 1"))
    assert places(dsl) == 3
    assert places(draft["dsl"] | {"nodes": "unfinished"}) == 1
    assert places(draft["dsl"]) == 0


def test_the_figures_and_the_admin_tell_what_became_of_each_draft(planner, api, client, owner, outsider):
    assert planner.client.get(STATISTICS).ok()["adoptionRate"] is None
    confirmed, edited, deleted = (planner.plan(SIMPLE | {"name": "<b>Job</b>"}) for _ in range(3))
    planner.plan(BROKEN, SIMPLE)

    planner.run(confirmed)
    changed = edited["dsl"] | {"name": "Mine", "description": "Better"}
    planner.client.put(DEFINITIONS + "update", {"id": edited["defId"], "dsl": changed}).ok()
    planner.client.post(DEFINITIONS + "publish", id=edited["defId"]).ok()
    planner.client.delete(DEFINITIONS + "delete", id=deleted["defId"]).ok()

    assert planner.client.get(STATISTICS).ok() == {
        "total": 4,
        "adopted": 2,
        "adoptedUnedited": 1,
        "edited": 1,
        "adoptionRate": 0.5,
        "editRate": 0.25,
        "averageEditCount": 2,
        "averageRounds": 1.25,
    }
    assert api(outsider).get(STATISTICS).ok()["total"] == 0
    detail = f"{PAGE}{Adoption.rows.of(owner.tenant_id).get(definition=None).pk}/change/"
    client.force_login(owner)
    listed, shown = client.get(PAGE).text, client.get(detail).text
    assert "Planned in all: 4." in listed and confirmed["code"] in listed
    assert deleted["code"] in shown and "Deleted" in shown and "<b>Job" not in listed + shown
    client.force_login(outsider)
    assert client.get(detail).status_code == 404 and confirmed["code"] not in client.get(PAGE).text
