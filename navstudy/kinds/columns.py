"""The codebook's lines for the columns that every kind has."""

VISIBLE = {"visible": "For visibility: 0 when the tab was hidden and 1 when it came back"}
ROUTE = {"path_id": "The route", "scan": "The scene"}
EFFORT = {"seconds": "From the first view to stopping", "moves": "Steps between viewpoints"}
CONDUCT = {
    "degrees_turned": "Total turning of the view",
    "seconds_hidden": "Time for which the tab was hidden before stopping or submitting",
    "started_at": "When the trial began, UTC",
    "participant_status": "As status in participants",
    "extra": "As in participants",
    "path": "The viewpoints walked, separated by spaces",
}
