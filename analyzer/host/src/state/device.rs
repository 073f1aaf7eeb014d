//! The current device, and the framework's current stream on it.

use crate::value::Value;
use cuda_lint_numbers::Poly;

#[derive(Clone, Debug)]
pub(crate) struct Device {
    /// None if we cannot tell. A run is taken to start on device 0.
    pub current: Option<Poly>,
    /// The run may have made a device current.
    pub is_chosen: bool,
    /// None while it is the one that the run began with.
    pub stream: Option<Value>,
    /// The program has acted on whether kernels can use pageable memory.
    pub may_use_pageable: bool,
}

impl Default for Device {
    fn default() -> Self {
        Device { current: Some(0.into()), is_chosen: false, stream: None, may_use_pageable: false }
    }
}

impl Device {
    /// The current device, if the run itself has made it so.
    pub fn chosen(&self) -> Option<Poly> {
        self.current.clone().filter(|_| self.is_chosen)
    }

    pub fn join(&mut self, other: &Device) {
        self.current.take_if(|own| other.current.as_ref() != Some(own));
        self.is_chosen |= other.is_chosen;
        match (&self.stream, &other.stream) {
            (None, None) => {}
            (Some(own), Some(other)) if own.is_same(other) => {}
            _ => self.stream = Some(Value::Unknown),
        }
        self.may_use_pageable |= other.may_use_pageable;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_device_is_known_only_where_paths_agree() {
        let mut device = Device::default();
        device.join(&Device::default());
        assert_eq!((&device.current, device.stream.is_none()), (&Some(0.into()), true));
        device.join(&Device {
            current: Some(1.into()),
            is_chosen: true,
            stream: Some(Value::int(1)),
            may_use_pageable: true,
        });
        assert!(matches!(
            device,
            Device { current: None, is_chosen: true, stream: Some(Value::Unknown), may_use_pageable: true }
        ));
    }
}
