"""Charts, the HTML report, the workbook and CSV tables. Consumes results only."""
