#pragma once
int included_once = 1;
