"""The process that holds the browsers. It has no database, and knows only sessions."""
