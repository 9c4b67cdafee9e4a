"""The pages on which members work with a published form's rows."""
