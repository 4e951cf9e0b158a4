"""The HTML report and the text summaries."""
