"""The HTML page, tables and charts, made from run folders."""
