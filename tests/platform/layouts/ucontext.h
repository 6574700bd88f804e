#pragma once
#include LAYOUT
