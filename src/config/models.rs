//! The config's descriptions of functions whose source is not in the tree.

use cuda_lint_rules::{Model, ModelKind};
use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Models {
    allocate: Vec<AllocateModel>,
    free: Vec<FreeModel>,
    copy: Vec<CopyModel>,
    sync: Vec<SyncModel>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct AllocateModel {
    name: String,
    space: Space,
    out: Option<usize>,
    size: Option<usize>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct FreeModel {
    name: String,
    #[serde(default)]
    pointer: usize,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct CopyModel {
    name: String,
    destination: usize,
    source: usize,
    size: Option<usize>,
    #[serde(default)]
    direction: Direction,
    stream: Option<usize>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct SyncModel {
    name: String,
    stream: Option<usize>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Space {
    Device,
    Pinned,
    Managed,
    Host,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Direction {
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
    #[default]
    Any,
}

impl Models {
    pub fn into_list(self) -> Vec<Model> {
        let allocations = self.allocate.into_iter().map(|AllocateModel { name, space, out, size }| {
            let space = match space {
                Space::Device => "device",
                Space::Pinned => "pinned",
                Space::Managed => "managed",
                Space::Host => "host",
            };
            Model { name, kind: ModelKind::Allocate { space: space.into(), out, size } }
        });
        let frees =
            self.free.into_iter().map(|FreeModel { name, pointer }| Model { name, kind: ModelKind::Free { pointer } });
        let copies = self.copy.into_iter().map(|CopyModel { name, destination, source, size, direction, stream }| {
            let direction = match direction {
                Direction::HostToDevice => "host-to-device",
                Direction::DeviceToHost => "device-to-host",
                Direction::DeviceToDevice => "device-to-device",
                Direction::Any => "any",
            };
            Model { name, kind: ModelKind::Copy { destination, source, size, direction: direction.into(), stream } }
        });
        let syncs =
            self.sync.into_iter().map(|SyncModel { name, stream }| Model { name, kind: ModelKind::Sync { stream } });
        allocations.chain(frees).chain(copies).chain(syncs).collect()
    }
}
