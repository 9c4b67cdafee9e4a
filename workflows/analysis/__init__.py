"""Works out what a definition will do, without running it: its versions, outline, plan and manifest."""
