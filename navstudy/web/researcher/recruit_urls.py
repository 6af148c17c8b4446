from django.urls import path, re_path

from navstudy.web.researcher import ledger, listing, pay, places, recruit

urlpatterns = [
    path("", recruit.recruit, name="recruit"),
    path("credit/", recruit.grant_credit, name="grant-credit"),
    re_path(r"^(?P<action>reconcile|approve|reward|decide|prepare|cancel|confirm|settle)/\Z", pay.act, name="pay"),
    path("bonuses-<int:pk>.csv", pay.bonus_file, name="bonus-file"),
    path("project/", listing.project, name="prolific-project"),
    path("listing/", listing.listing, name="prolific-listing"),
    path("publish/", listing.publish, name="prolific-publish"),
    path("delete-draft/", listing.delete_draft, name="prolific-delete"),
    path("places/", places.add_places, name="prolific-places"),
    path("match/", places.match_status, name="prolific-match"),
    path("ledger/", ledger.page, name="ledger"),
    path("ledger.csv", ledger.download, name="ledger-file"),
]
