//! The graph as text for Graphviz.

use pyrolith_gpu::{Access, Queue};

use crate::Graph;
use crate::plan::{Shape, live_passes};

impl Graph {
    /// The graph in the DOT language. Passes are boxes: blue on the compute queue, and dashed if nothing
    /// needs them. A resource has an oval for each time that it is written, which is grey if imported.
    pub fn to_graphviz(&self) -> String {
        let declared: Vec<_> = self.passes.iter().map(|pass| (pass.name, &pass.uses[..])).collect();
        let needed = live_passes(&self.resources, &declared);
        let mut lines = vec!["digraph frame {".to_owned()];
        // The node of each resource's latest version.
        let mut latest = vec![None; self.resources.len()];
        for (index, pass) in self.passes.iter().enumerate() {
            let style = match (needed.contains(&index), pass.queue) {
                (false, _) => "style=dashed",
                (true, Queue::Graphics) => "style=filled fillcolor=moccasin",
                (true, _) => "style=filled fillcolor=lightblue",
            };
            lines.push(format!("p{index} [shape=box label=\"{}\" {style}]", escaped(pass.name)));
            for used in pass.uses.iter().filter(|used| used.resource < self.resources.len()) {
                let (resource, writes) = (used.resource, !used.access.writes().is_empty());
                let mut add_node = |node: String| {
                    lines.push(format!("{node} [{}]", self.attributes(resource)));
                    node
                };
                let is_imported = self.resources[resource].import.is_some();
                let before = match latest[resource].take() {
                    None if !writes || is_imported && used.access != Access::COPY_WRITE => {
                        Some(add_node(format!("r{resource}")))
                    }
                    known => known,
                };
                let after = writes.then(|| add_node(format!("r{resource}_{index}")));
                if let Some(node) = &before {
                    lines.push(format!("{node} -> p{index}"));
                }
                if let Some(node) = &after {
                    lines.push(format!("p{index} -> {node} [color=firebrick]"));
                }
                latest[resource] = after.or(before);
            }
        }
        lines.join("\n    ") + "\n}\n"
    }

    fn attributes(&self, resource: usize) -> String {
        let resource = &self.resources[resource];
        let shape = match resource.shape {
            Shape::Buffer(size) => format!("{size} bytes"),
            Shape::Image(desc) => format!("{}x{} {:?}", desc.size[0], desc.size[1], desc.format),
        };
        let style =
            if resource.import.is_some() { " style=filled fillcolor=lightgrey" } else { "" };
        format!("label=\"{}\\n{shape}\"{style}", escaped(resource.name))
    }
}

fn escaped(name: &str) -> String {
    name.replace('\\', "\\\\").replace('"', "\\\"")
}
