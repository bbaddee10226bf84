#pragma once

#include "snapline/dls.h"
#include "snapline/elastic_net.h"
#include "snapline/elastic_net_cv.h"
#include "snapline/elastic_net_path.h"
#include "snapline/ols.h"
#include "snapline/ridge.h"
#include "snapline/tls.h"
