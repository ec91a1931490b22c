"""The built-in legends and value tables.

Codes, classes and values are their publishers'. Which ecosystem a class counts as is this
project's judgement, explained in docs/landcover.md.
"""

# Each legend is ecosystem -> code -> label.
LEGENDS: dict[str, dict[str, dict[int, str]]] = {
    # ESA (2017), Land Cover CCI Product User Guide, version 2.0.
    "esa-cci": {
        "cropland": {
            10: "Rainfed cropland",
            11: "Rainfed cropland, herbaceous",
            12: "Rainfed cropland, trees or shrubs",
            30: "Cropland with natural vegetation",
            40: "Natural vegetation with cropland",
        },
        "paddy": {20: "Irrigated or flooded cropland"},
        "broadleaf": {
            50: "Evergreen broadleaf trees",
            60: "Deciduous broadleaf trees",
            61: "Deciduous broadleaf trees, closed",
            62: "Deciduous broadleaf trees, open",
        },
        "coniferous": {
            70: "Evergreen needleleaf trees",
            71: "Evergreen needleleaf trees, closed",
            72: "Evergreen needleleaf trees, open",
            80: "Deciduous needleleaf trees",
            81: "Deciduous needleleaf trees, closed",
            82: "Deciduous needleleaf trees, open",
        },
        "mixed_forest": {90: "Mixed trees"},
        "shrub": {
            100: "Trees and shrubs with herbs",
            120: "Shrubland",
            121: "Evergreen shrubland",
            122: "Deciduous shrubland",
        },
        "shrub_grass": {110: "Herbs with trees and shrubs"},
        "grassland": {130: "Grassland"},
        "desert": {
            140: "Lichens and mosses",
            150: "Sparse vegetation",
            151: "Sparse trees",
            152: "Sparse shrubs",
            153: "Sparse herbs",
        },
        "wetland": {
            160: "Flooded trees, fresh or brackish water",
            170: "Flooded trees, saline water",
            180: "Flooded shrubs or herbs",
        },
        "built_up": {190: "Urban areas"},
        "bare_land": {200: "Bare areas", 201: "Bare, consolidated", 202: "Bare, unconsolidated"},
        "water": {210: "Water bodies"},
        "glacier_snow": {220: "Permanent snow and ice"},
    },
    # Zanaga et al. (2022), ESA WorldCover 10 m 2021 v200.
    "worldcover": {
        "forest": {10: "Tree cover"},
        "shrub": {20: "Shrubland"},
        "grassland": {30: "Grassland"},
        "cropland": {40: "Cropland"},
        "built_up": {50: "Built-up"},
        "bare_land": {60: "Bare or sparse vegetation"},
        "glacier_snow": {70: "Snow and ice"},
        "water": {80: "Permanent water"},
        "wetland": {90: "Herbaceous wetland", 95: "Mangroves"},
        "desert": {100: "Moss and lichen"},
    },
    # Yang and Huang (2021), Earth System Science Data 13:3907.
    "clcd": {
        "cropland": {1: "Cropland"},
        "forest": {2: "Forest"},
        "shrub": {3: "Shrub"},
        "grassland": {4: "Grassland"},
        "water": {5: "Water"},
        "glacier_snow": {6: "Snow and ice"},
        "bare_land": {7: "Barren"},
        "built_up": {8: "Impervious"},
        "wetland": {9: "Wetland"},
    },
    # Xu et al. (2018), China's multi-period land use and land cover data set, RESDC.
    "cnlucc": {
        "paddy": {11: "Paddy field"},
        "dry_land": {12: "Dry land"},
        "forest": {21: "Forest land"},
        "shrub": {22: "Shrub", 23: "Sparse woodland", 24: "Other woodland"},
        "grassland": {31: "Dense grassland", 32: "Moderate grassland"},
        "steppe": {33: "Sparse grassland"},
        "water": {41: "River and canal", 42: "Lake", 43: "Reservoir and pond"},
        "glacier_snow": {44: "Glacier and snow"},
        "wetland": {45: "Tidal flat", 46: "Bottomland", 64: "Marsh"},
        "built_up": {51: "Urban land", 52: "Rural settlement", 53: "Other construction land"},
        "desert": {61: "Sandy land", 62: "Gobi", 63: "Saline-alkali land", 67: "Other unused land"},
        "bare_land": {65: "Bare soil", 66: "Bare rock"},
    },
    # Chen et al. (2015), ISPRS Journal of Photogrammetry and Remote Sensing 103:7.
    "globeland30": {
        "cropland": {10: "Cultivated land"},
        "forest": {20: "Forest"},
        "grassland": {30: "Grassland"},
        "shrub": {40: "Shrubland"},
        "wetland": {50: "Wetland"},
        "water": {60: "Water bodies"},
        "desert": {70: "Tundra"},
        "built_up": {80: "Artificial surfaces"},
        "bare_land": {90: "Bare land"},
        "glacier_snow": {100: "Permanent snow and ice"},
    },
    # Sulla-Menashe and Friedl (2018), MCD12Q1 collection 6 user guide: the IGBP layer, LC_Type1.
    "modis": {
        "coniferous": {1: "Evergreen needleleaf forest", 3: "Deciduous needleleaf forest"},
        "broadleaf": {2: "Evergreen broadleaf forest", 4: "Deciduous broadleaf forest"},
        "mixed_forest": {5: "Mixed forest"},
        "shrub": {6: "Closed shrubland", 8: "Woody savanna"},
        "steppe": {7: "Open shrubland"},
        "grassland": {9: "Savanna", 10: "Grassland"},
        "wetland": {11: "Permanent wetland"},
        "cropland": {12: "Cropland", 14: "Cropland with natural vegetation"},
        "built_up": {13: "Urban and built-up land"},
        "glacier_snow": {15: "Permanent snow and ice"},
        "bare_land": {16: "Barren"},
        "water": {17: "Water bodies"},
    },
    # European Environment Agency, CORINE Land Cover nomenclature, level 3.
    "corine": {
        "built_up": {
            111: "Continuous urban fabric",
            112: "Discontinuous urban fabric",
            121: "Industry and commerce",
            122: "Roads and railways",
            123: "Ports",
            124: "Airports",
            131: "Mineral extraction",
            132: "Dumps",
            133: "Construction sites",
            141: "Green urban areas",
            142: "Sport and leisure",
        },
        "dry_land": {211: "Non-irrigated arable land"},
        "paddy": {213: "Rice fields"},
        "cropland": {
            212: "Irrigated land",
            221: "Vineyards",
            222: "Fruit and berry plantations",
            223: "Olive groves",
            241: "Annual with permanent crops",
            242: "Complex cultivation",
            243: "Farmland with natural vegetation",
            244: "Agro-forestry",
        },
        "grassland": {231: "Pastures", 321: "Natural grassland"},
        "broadleaf": {311: "Broadleaf forest"},
        "coniferous": {312: "Coniferous forest"},
        "mixed_forest": {313: "Mixed forest"},
        "shrub": {
            322: "Moors and heathland",
            323: "Sclerophyllous vegetation",
            324: "Transitional woodland-shrub",
        },
        "bare_land": {331: "Beaches, dunes and sands", 332: "Bare rock", 334: "Burnt areas"},
        "desert": {333: "Sparse vegetation"},
        "glacier_snow": {335: "Glaciers and snow"},
        "wetland": {
            411: "Inland marshes",
            412: "Peat bogs",
            421: "Salt marshes",
            422: "Salines",
            423: "Intertidal flats",
        },
        "water": {511: "Water courses", 512: "Water bodies", 521: "Lagoons", 522: "Estuaries"},
        "sea": {523: "Sea and ocean"},
    },
    # US Geological Survey, National Land Cover Database legend.
    "nlcd": {
        "water": {11: "Open water"},
        "glacier_snow": {12: "Perennial ice and snow"},
        "built_up": {
            21: "Developed, open space",
            22: "Developed, low intensity",
            23: "Developed, medium intensity",
            24: "Developed, high intensity",
        },
        "bare_land": {31: "Barren land"},
        "broadleaf": {41: "Deciduous forest"},
        "coniferous": {42: "Evergreen forest"},
        "mixed_forest": {43: "Mixed forest"},
        "shrub": {51: "Dwarf scrub", 52: "Shrub and scrub"},
        "grassland": {71: "Grassland", 72: "Sedge", 81: "Pasture and hay"},
        "desert": {73: "Lichens", 74: "Moss"},
        "cropland": {82: "Cultivated crops"},
        "wetland": {90: "Woody wetlands", 95: "Herbaceous wetlands"},
    },
}
# Codes of cells that are empty, unclassified or open sea, whether or not a file declares them.
EMPTY_CODES = {
    "esa-cci": (0,),
    "worldcover": (0,),
    "clcd": (0,),
    "cnlucc": (0, 99, 255),
    "globeland30": (0, 255),
    "modis": (255,),  # 0 is left unknown: it was water before collection 6
    "corine": (0, 48, 49, 50, 128, 255, 990, 995, 999),
    "nlcd": (0, 250),
}

XIE_SOURCE = "Xie et al. (2015), Journal of Natural Resources 30(8):1243"
XIE_UNIT_VALUE = 3406.5  # yuan of 2010 for one equivalent on one hectare
# fmt: off
XIE_ECOSYSTEMS = (
    "dry_land", "paddy", "coniferous", "mixed_forest", "broadleaf", "shrub", "steppe",
    "shrub_grass", "meadow", "wetland", "desert", "bare_land", "water", "glacier_snow",
)
XIE_EQUIVALENTS = {
    "food":
        (0.85, 1.36, 0.22, 0.31, 0.29, 0.19, 0.10, 0.38, 0.22, 0.51, 0.01, 0.00, 0.80, 0.00),
    "raw_materials":
        (0.40, 0.09, 0.52, 0.71, 0.66, 0.43, 0.14, 0.56, 0.33, 0.50, 0.03, 0.00, 0.23, 0.00),
    "water_supply":
        (0.02, -2.63, 0.27, 0.37, 0.34, 0.22, 0.08, 0.31, 0.18, 2.59, 0.02, 0.00, 8.29, 2.16),
    "gas_regulation":
        (0.67, 1.11, 1.70, 2.35, 2.17, 1.41, 0.51, 1.97, 1.14, 1.90, 0.11, 0.02, 0.77, 0.18),
    "climate_regulation":
        (0.36, 0.57, 5.07, 7.03, 6.50, 4.23, 1.34, 5.21, 3.02, 3.60, 0.10, 0.00, 2.29, 0.54),
    "purification":
        (0.10, 0.17, 1.49, 1.99, 1.93, 1.28, 0.44, 1.72, 1.00, 3.60, 0.31, 0.10, 5.55, 0.16),
    "hydrological_regulation":
        (0.27, 2.72, 3.34, 3.51, 4.74, 3.35, 0.98, 3.82, 2.21, 24.23, 0.21, 0.03, 102.24, 7.13),
    "soil_retention":
        (1.03, 0.01, 2.06, 2.86, 2.65, 1.72, 0.62, 2.40, 1.39, 2.31, 0.13, 0.02, 0.93, 0.00),
    "nutrient_cycling":
        (0.12, 0.19, 0.16, 0.22, 0.20, 0.13, 0.05, 0.18, 0.11, 0.18, 0.01, 0.00, 0.07, 0.00),
    "biodiversity":
        (0.13, 0.21, 1.88, 2.60, 2.41, 1.57, 0.56, 2.18, 1.27, 7.87, 0.12, 0.02, 2.55, 0.01),
    "aesthetics":
        (0.06, 0.09, 0.82, 1.14, 1.06, 0.69, 0.25, 0.96, 0.56, 4.73, 0.05, 0.01, 1.89, 0.09),
}
# fmt: on
# A class that does not say which kind it is gets the mean of the kinds. Paddy, which uses much
# water and is rare in most of the world, counts only where a legend tells it apart.
KINDS = {
    "cropland": ("dry_land",),
    "forest": ("coniferous", "mixed_forest", "broadleaf"),
    "grassland": ("steppe", "shrub_grass", "meadow"),
}

# Dollars a hectare and year by biome, in the 1997 and 2014 papers, and the ecosystems of each.
COSTANZA_BIOMES = (
    ((92, 5_567), ("cropland", "dry_land", "paddy")),
    ((969, 3_800), ("forest", *KINDS["forest"])),
    ((232, 4_166), ("grassland", "shrub", *KINDS["grassland"])),
    ((14_785, 140_174), ("wetland",)),
    ((8_498, 12_512), ("water",)),
    ((0, 6_661), ("built_up",)),
    ((0, 0), ("desert", "bare_land", "glacier_snow", "sea")),
)
COSTANZA_PAPERS = {
    "costanza1997": ("Costanza et al. (1997), Nature 387:253", "USD of 1994"),
    "costanza2014": ("Costanza et al. (2014), Global Environmental Change 26:152", "USD of 2007"),
}
