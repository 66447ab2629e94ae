// Reads a JSON list of diagrams, has Mermaid parse and draw each with its default limits, and prints what it drew.
import { readFileSync } from "node:fs";
import { JSDOM } from "jsdom";

const { window } = new JSDOM("<body></body>", { pretendToBeVisual: true });
Object.assign(globalThis, { window, document: window.document, CSSStyleSheet: window.CSSStyleSheet });
// jsdom lays nothing out.
window.SVGElement.prototype.getBBox = () => ({ x: 0, y: 0, width: 40, height: 20 });
const { default: mermaid } = await import("mermaid");

async function draw(source, number) {
  const { svg } = await mermaid.render(`chart${number}`, source);
  const picture = JSDOM.fragment(svg);
  picture.querySelectorAll("br").forEach((element) => element.replaceWith("\n"));
  const labels = {};
  for (const element of picture.querySelectorAll(".node, .cluster")) {
    labels[element.id.match(/\b[ng]\d+\b/)[0]] = element.querySelector(".nodeLabel").textContent;
  }
  const { db } = await mermaid.mermaidAPI.getDiagramFromText(source);
  return {
    nodes: Object.fromEntries([...db.getVertices().values()].map((node) => [labels[node.id], node.type])),
    boxes: Object.fromEntries(db.getSubGraphs().map((box) => [labels[box.id], box.nodes.map((id) => labels[id])])),
    edges: db.getEdges().map((edge) => [labels[edge.start], edge.text, labels[edge.end], edge.stroke]),
    markup: [...picture.querySelectorAll(".nodeLabel *:not(p)")].map((element) => element.tagName),
  };
}

const drawn = [];
for (const source of JSON.parse(readFileSync(0, "utf8"))) drawn.push(await draw(source, drawn.length));
console.log(JSON.stringify(drawn));
