from html import unescape

import pytest

from navstudy.models import Study
from navstudy.recruitment import prolific_api
from navstudy.services.pay import credentials
from tests.support.factories import complete, join, make_researcher, make_study
from tests.support.platforms import STUDY_ID, TOKEN
from tests.support.prolific import find_route

LISTING = {"name": "Walk", "description": "Follow <b>directions</b>.\r\n\r\nThen rate.", "places": 4, "minutes": 10}


class Desk:
    """A researcher at their study's Recruit page. Each request gives the text of the page that it ends on."""

    def __init__(self, client_for, prolific, linked=True, make=make_study, **design):
        self.owner, self.prolific = make_researcher(), prolific
        recruitment = {"platform": "prolific"} | ({"prolific_study_id": STUDY_ID} if linked else {})
        self.id = make(owner=self.owner, recruitment=recruitment, **design).id
        self.client = client_for(self.owner)
        credentials.store_token(self.study, TOKEN)
        if linked:
            prolific.make_by_hand(STUDY_ID, self.study.slug, total_available_places=design.get("quota", 5))

    @property
    def study(self):
        return Study.objects.get(id=self.id)

    @property
    def remote(self):
        return self.prolific.studies[self.study.config.recruitment.prolific_study_id]

    def get(self, page="", **query):
        return unescape(self.client.get(f"/studies/{self.study.slug}/recruit/{page}", query, follow=True).text)

    def post(self, page, **form):
        recruit = f"/studies/{self.study.slug}/recruit/"
        address = f"/studies/{self.study.slug}{page}" if page.startswith("/") else recruit + page
        return unescape(self.client.post(address, form, follow=True, headers={"referer": recruit}).text)

    def arrive(self, name, status="ACTIVE"):
        self.prolific.submit(name, status)
        return join(self.study, f"pid{name}", f"session{name}")

    def finish(self, name, status="AWAITING REVIEW", succeed=True):
        return complete(self.arrive(name, status), succeed)

    def draft(self, **listing):
        if not self.study.config.recruitment.prolific_study_id:
            self.post("project/", project="workspace1/project1")
        return self.post("listing/", **LISTING | {"reward": "1.50", "devices": ["desktop"]} | listing)

    def prepare(self, flat="0.30", way="api"):
        """The ids of the payments that then await confirmation."""
        self.post("prepare/", flat=flat, for_each_success="0", way=way)
        return list(self.study.payments.filter(status="prepared").values_list("id", flat=True))

    def ledger(self):
        return list(self.study.ledger.values_list("action", "cents", "currency"))


@pytest.fixture
def prolific(platforms):
    return platforms.prolific


@pytest.fixture
def desk_for(client_for, prolific):
    return lambda **options: Desk(client_for, prolific, **options)


@pytest.fixture
def desk(desk_for):
    """With a study that was made by hand on Prolific, and linked."""
    return desk_for()


@pytest.fixture
def impatient(monkeypatch):
    """Give it a test of a call's method and route. Only those time out early, so a busy machine fails no other."""
    real_call = prolific_api.ProlificApi._call

    def install(will_hang):
        def call(api, shape, method, path, body=None):
            route, _ = find_route(method, f"/api/v1/{path.partition('?')[0]}")
            monkeypatch.setattr(prolific_api, "TIMEOUT_SECONDS", 0.3 if will_hang(method, route) else 20)
            return real_call(api, shape, method, path, body)

        monkeypatch.setattr(prolific_api.ProlificApi, "_call", call)

    return install
