#pragma once

#include "snapline/bayesian_ridge.h"
#include "snapline/complex.h"
#include "snapline/dls.h"
#include "snapline/elastic_net.h"
#include "snapline/elastic_net_cv.h"
#include "snapline/elastic_net_path.h"
#include "snapline/ols.h"
#include "snapline/pca.h"
#include "snapline/ridge.h"
#include "snapline/ridge_path.h"
#include "snapline/tikhonov.h"
#include "snapline/tls.h"
