//! The current device.

use cuda_lint_numbers::Poly;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Device {
    /// None if we cannot tell. A run is taken to start on device 0.
    pub current: Option<Poly>,
    /// The program has acted on whether kernels can use pageable memory.
    pub may_use_pageable: bool,
}

impl Default for Device {
    fn default() -> Self {
        Device { current: Some(0.into()), may_use_pageable: false }
    }
}

impl Device {
    pub fn join(&mut self, other: &Device) {
        self.current.take_if(|own| other.current.as_ref() != Some(own));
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
        assert_eq!(device, Device::default());
        device.join(&Device { current: Some(1.into()), may_use_pageable: true });
        assert_eq!(device, Device { current: None, may_use_pageable: true });
    }
}
