"""Writes a sketch in Graphviz's DOT language, for Graphviz to lay out whole."""

from collections import defaultdict

from graphviz import Digraph

from statedeck.diagram.picture import View
from statedeck.diagram.sketch import FONT, PALETTE, Node, Sketch


def spacing(view: View) -> dict[str, str]:
    return {"nodesep": "0.7", "ranksep": "0.6"} if view.is_roomy else {"nodesep": "0.4", "ranksep": "0.34"}


def new_graph(view: View, **graph_attributes: str) -> Digraph:
    return Digraph(
        "workflow",
        graph_attr={"pad": "0.2"} | graph_attributes,
        node_attr={
            "shape": "box",
            "style": "rounded,filled",
            "fontname": FONT,
            "fontsize": "13",
            "color": PALETTE["line"],
            "fillcolor": PALETTE["surface"],
            "margin": "0.2,0.08",
            "height": "0.5",
            "width": "1.7" if view.is_roomy else "1.1",
        },
        edge_attr={"fontname": FONT, "fontsize": "11", "color": PALETTE["line"], "arrowsize": "0.7"},
    )


def to_dot(sketch: Sketch, **graph_attributes: str) -> str:
    """A parent is a cluster. Only a DOT download has those, since `tree_dot` draws a tree better."""
    view = sketch.view
    clusters = {"compound": "true", "newrank": "true", "fontname": FONT} if sketch.is_nested else {}
    graph = new_graph(view, rankdir=view.direction, **spacing(view), **clusters, **graph_attributes)
    nodes = {node.id: node for node in sketch.nodes}
    inside: dict[str | None, list[Node]] = defaultdict(list)
    for node in sketch.nodes:
        inside[node.parent].append(node)

    def add(to: Digraph, parent: str | None) -> None:
        for node in inside[parent]:
            look = dict(node.attributes)
            if not node.is_open:
                to.node(node.id, id=node.id, **look)
                continue
            cluster = Digraph(f"cluster_{node.id}", graph_attr=look | {"label": "", "color": PALETTE["line"]})
            # An arrow needs a node at each end, so the header is one.
            cluster.node(node.id, look["label"], id=node.id, shape="plain", style="solid")
            add(cluster, node.id)
            to.subgraph(cluster)

    def has_border_between(holder: str, other: str | None) -> bool:
        while other is not None and other != holder:
            other = nodes[other].parent
        return nodes[holder].is_open and other is None

    add(graph, None)
    for link in sketch.links:
        ends = {"ltail": (link.source, link.target), "lhead": (link.target, link.source)}
        borders = {key: f"cluster_{end}" for key, (end, far) in ends.items() if has_border_between(end, far)}
        graph.edge(link.source, link.target, id=link.id, **dict(link.attributes), **borders)
    return str(graph.source)
