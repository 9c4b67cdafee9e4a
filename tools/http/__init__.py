"""Code that the HTTP tools and data interfaces share: requests, bodies, and the addresses a model may use."""
