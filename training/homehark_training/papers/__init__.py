"""The three audio papers: their protocols and tables, and the live detectors fitted from them."""
