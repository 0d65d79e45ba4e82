#include "hotspot/ports/port.h"

const struct cw_hs_port *cw_hs_port_for(unsigned machine)
{
	static const struct cw_hs_port none = {0};
	static const struct cw_hs_port *const ports[] = {
		&cw_hs_ppc64, &cw_hs_s390x, &cw_hs_aarch64, &cw_hs_x86_64, &cw_hs_i386,
	};

	for (size_t i = 0; i < CW_COUNT(ports); i++)
		if (ports[i]->machine == machine)
			return ports[i];
	return &none;
}
