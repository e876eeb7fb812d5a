"""`sn-view.html`: one file that shows an analysis, offline."""
