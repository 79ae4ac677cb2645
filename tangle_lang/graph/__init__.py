"""Draws a workflow as Mermaid, DOT or SVG."""
