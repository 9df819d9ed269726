"""Exporters: a run as CLDF, LingPy and NEXUS files, figures and prose."""
