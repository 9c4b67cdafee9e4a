"""The description of the workflow language that is served to the designer in the browser."""
